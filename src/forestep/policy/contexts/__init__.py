"""What a prompt shows of the branches that it is not on."""
