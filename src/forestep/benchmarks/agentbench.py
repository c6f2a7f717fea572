"""What AgentBench's benchmarks share."""

from forestep.core.environment import Rules

SOURCE = "https://raw.githubusercontent.com/THUDM/AgentBench/41e6807349f741e06428fae3e9e4d334e7002362"
FOLDER = "agentbench"
SPLITS = {"dev": "dev", "test": "standard"}
"""Upstream's name for each split."""

RULES = Rules(unusable_replies=1, prompt_words=3500)
