"""The workspace file: apply and export."""
