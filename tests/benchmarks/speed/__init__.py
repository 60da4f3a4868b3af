"""One cycle (read an order, propose a refund, approve, write, answer) through agentdesk and its peers."""
