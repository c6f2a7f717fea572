model: local:./tiny
model_options: {precision: float32, cache_gb: 0.05}
strategy: act+bfs:width=1:evaluator=learned
adapter: adapter
compact_prompt: true
encoder: evaluator
env: shop.py:Stairs
env_options: {height: 3}
host_model: local:./tiny
max_cost: 0.5
