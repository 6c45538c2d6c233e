"""Changes to a whole term. Each shows whose grades it moves before it is made."""
