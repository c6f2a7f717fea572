"""The Encoder of Thoughts (Zhang and Sang): a graph network that shows the search graph to a frozen model.

A search's graph becomes a `graph_view`. Its texts become `node_features`, the `network` turns those into one vector a
node, and `soft_tokens` puts the vectors in the prompt. Algorithms 1 and 2 are the ordinary BFS and MCTS of `search/`,
which ask their context for the graph before each expansion. Only `network` and `training` import torch.
"""
