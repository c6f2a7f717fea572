# The winner of this run. The next evaluation replaces this file, unless you edit it. e831b651
version: 1
model: local:../tiny
model_options:
  precision: float32
  cache_gb: 0.05
strategy: act+bfs:width=1:evaluator=logprob
adapter: ../adapter
calculator: false
env: ../shop.py:Stairs
