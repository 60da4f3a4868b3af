"""The ground floor: users, rights, audit, encryption and expressions. It imports nothing else of ours."""
