needs: [model]
strategy: preact
instructions_file: policy.md
tools: [shop.py:price, shop.py:pay]
output_type: shop.py:Total
approve: pause
record: live
