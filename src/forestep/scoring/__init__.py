"""How an episode ended in, its score out."""
