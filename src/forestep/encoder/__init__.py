"""The Encoder of Thoughts (Zhang and Sang, 2025): a graph network whose outputs a frozen model reads as tokens."""
