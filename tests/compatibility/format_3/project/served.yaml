version: 1
model: openai:mock
model_options:
  api_key: ${SHOP_KEY}
  max_tokens: 300
strategy: preact:history=1+reflexion:trials=2
temperature: 0.3
instructions_file: policy.md
examples: [example.txt, {text: "Prices are whole numbers, such as $${PRICE}."}]
memory: memory.json
tool_descriptions: {price: Give the price of an item.}
tools:
  - stock.py
  - shop.py:price
  - {function: "shop.py:find", name: find_order, description: Find any order., read_only: true}
  - {function: "shop.py:pay", preview: "shop.py:preview_pay"}
not_tools: restock
db: mugs.csv
encoding: utf-8
calculator: true
allow_writes: true
make_tools: shop.py
state: shop.py:state
verify: shop.py
approve: shop.py:approve
output_type: shop.py:Total
tool_calls: native
max_steps: 6
max_tokens: 9000
max_seconds: 500
tool_timeout: 45
max_observation: 700
seed: 11
