"""Rules, floors and limits: what effect a call gets."""
