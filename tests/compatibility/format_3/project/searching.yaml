model: openai:mock
strategy: act+bfs:width=1:samples=1
instructions: Be brief.
tools:
  - stock.py:stock
  - shop.py:price
  - {db: [mugs.csv], max_rows: 20, timeout: 5}
read_only: true
evaluator: shop.py
tool-calls: text
