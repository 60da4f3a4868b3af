"""An embed's pages other than its form: what it opens to people outside, its secret, and its customers."""
