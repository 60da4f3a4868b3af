"""What every REST route shares: bearer tokens, scopes, problem documents, paging and idempotency keys."""
