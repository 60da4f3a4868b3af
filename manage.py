#!/usr/bin/env python3
from agentdesk.cli import main

if __name__ == "__main__":
    main()
