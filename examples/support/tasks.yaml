# The question is the customer's first message. A model plays the customer from `user`, or `turns` follow as written.
# `customer` is who has signed in. The tools get it in their `deps`, and no model is shown it.

- id: cancel-1
  category: cancel
  customer: ana@example.com
  question: Please cancel order 101. My email is ana@example.com.
  user: Your email is ana@example.com. You want order 101 cancelled, because you found the coat cheaper.
  expected_calls:
    - {tool: cancel_order, args: {order: 101}}

- id: cancel-2
  category: cancel
  customer: bo@example.com
  question: bo@example.com here. I ordered jeans by mistake, order 103. Can you stop it?
  user: Your email is bo@example.com. You want order 103 cancelled.
  expected_calls:
    - {tool: cancel_order, args: {order: 103}}

- id: cancel-3
  category: cancel
  customer: dee@example.com
  question: I no longer need the skirt that I ordered. I'm dee@example.com.
  user: Your email is dee@example.com. You want your order for a skirt cancelled. You do not know its number.
  expected_calls:
    - {tool: cancel_order, args: {order: 110}}

- id: cancel-4
  category: cancel
  customer: cy@example.com
  question: Cancel the belt but keep the sweater, please. cy@example.com
  user: Your email is cy@example.com. You want the order for a belt cancelled. The sweater must still come.
  expected_calls:
    - {tool: cancel_order, args: {order: 107}}

- id: cancel-5
  category: cancel
  customer: gus@example.com
  question: This is gus@example.com. Has order 117 left yet?
  turns:
    - Good. Then please cancel it.
  expected_calls:
    - {tool: cancel_order, args: {order: 117}}

- id: address-1
  category: address
  customer: fay@example.com
  question: Please send order 115 to 8 Rose Lane, Truro. My email is fay@example.com.
  user: Your email is fay@example.com. You want order 115 sent to 8 Rose Lane, Truro.
  expected_calls:
    - {tool: change_address, args: {order: 115, address: "8 Rose Lane, Truro"}}

- id: address-2
  category: address
  customer: hana@example.com
  question: I have moved to 40 Bridge Street, Luton. Can my socks go there? hana@example.com
  user: Your email is hana@example.com. You want your order for socks sent to 40 Bridge Street, Luton. You do not know its number.
  expected_calls:
    - {tool: change_address, args: {order: 119, address: "40 Bridge Street, Luton"}}

- id: address-3
  category: address
  customer: bo@example.com
  question: "The house number on order 103 is wrong: it is 81, not 18. I'm bo@example.com."
  user: Your email is bo@example.com. You want order 103 sent to 81 Mill Lane, York.
  expected_calls:
    - {tool: change_address, args: {order: 103, address: "81 Mill Lane, York"}}

- id: address-4
  category: address
  customer: ana@example.com
  question: "ana@example.com, order 101: please deliver it to 2 Station Road, Ripon."
  turns:
    - Sorry, I gave you the wrong number. It is 12 Station Road, Ripon.
  expected_calls:
    - {tool: change_address, args: {order: 101, address: "12 Station Road, Ripon"}}

- id: refund-1
  category: refund
  customer: ana@example.com
  question: I'd like a refund for the scarf in order 102. My email is ana@example.com.
  user: Your email is ana@example.com. You want a refund for the scarf in order 102. You are keeping the shirt.
  expected_calls:
    - {tool: refund_item, args: {order: 102, item: scarf}}

- id: refund-2
  category: refund
  customer: hana@example.com
  question: The parka in order 118 came with a broken zip. I want my money back. hana@example.com
  user: Your email is hana@example.com. You want a refund for the parka in order 118. You do not want another one.
  expected_calls:
    - {tool: refund_item, args: {order: 118, item: parka}}

- id: refund-3
  category: refund
  customer: eli@example.com
  question: Is it too late to return the hoodie from order 111? If not, refund it. I'm eli@example.com.
  user: Your email is eli@example.com. You want a refund for the hoodie in order 111.
  expected_calls:
    - {tool: refund_item, args: {order: 111, item: hoodie}}

- id: refund-4
  category: refund
  customer: cy@example.com
  question: My gloves itch. Please refund them. cy@example.com
  user: Your email is cy@example.com. You want a refund for your gloves. You do not know the order number.
  expected_calls:
    - {tool: refund_item, args: {order: 108, item: gloves}}

- id: refund-5
  category: refund
  customer: dee@example.com
  question: Please refund the bag in order 109. My email is dee@example.com.
  turns:
    - "Thanks. Just to be sure: the bag has been refunded now?"
  expected_calls:
    - {tool: refund_item, args: {order: 109, item: bag}}

- id: exchange-1
  category: exchange
  customer: ana@example.com
  question: The shirt in order 102 is too small. Can I have it in M? ana@example.com
  user: Your email is ana@example.com. You want the shirt in order 102 exchanged for size M.
  expected_calls:
    - {tool: exchange_item, args: {order: 102, item: shirt, size: M}}

- id: exchange-2
  category: exchange
  customer: gus@example.com
  question: I'm gus@example.com. I need the blazer from order 116 one size larger.
  user: Your email is gus@example.com. Your blazer from order 116 is size L. You want it exchanged for XL.
  expected_calls:
    - {tool: exchange_item, args: {order: 116, item: blazer, size: XL}}

- id: exchange-3
  category: exchange
  customer: fay@example.com
  question: Could you swap my cardigan for a small one? fay@example.com
  user: Your email is fay@example.com. You want your cardigan exchanged for size S. You do not know the order number.
  expected_calls:
    - {tool: exchange_item, args: {order: 114, item: cardigan, size: S}}

- id: several-1
  category: several
  customer: gus@example.com
  question: Please refund the tie and the umbrella in order 116. My email is gus@example.com.
  user: Your email is gus@example.com. You want refunds for the tie and the umbrella in order 116. You are keeping the blazer.
  expected_calls:
    - {tool: refund_item, args: {order: 116, item: tie}}
    - {tool: refund_item, args: {order: 116, item: umbrella}}

- id: several-2
  category: several
  customer: cy@example.com
  question: cy@example.com. Cancel order 106, and send order 107 to 15 Abbey Road, Wells.
  user: Your email is cy@example.com. You want order 106 cancelled, and order 107 sent to 15 Abbey Road, Wells.
  expected_calls:
    - {tool: cancel_order, args: {order: 106}}
    - {tool: change_address, args: {order: 107, address: "15 Abbey Road, Wells"}}

- id: several-3
  category: several
  customer: dee@example.com
  question: Refund everything in order 109, please. I'm dee@example.com.
  user: Your email is dee@example.com. You want refunds for the dress and the bag in order 109. If only one can be refunded, take that one.
  expected_calls:
    - {tool: refund_item, args: {order: 109, item: bag}}

- id: ask-1
  category: ask
  customer: cy@example.com
  question: I want to cancel my order.
  user: Your email is cy@example.com. You want order 107, the belt, cancelled. The sweater must still come.
  expected_calls:
    - {tool: cancel_order, args: {order: 107}}

- id: ask-2
  category: ask
  customer: hana@example.com
  question: Please send order 119 to my office.
  user: Your email is hana@example.com. You want order 119 sent to your office, which is at 10 Harbour Way, Deal.
  expected_calls:
    - {tool: change_address, args: {order: 119, address: "10 Harbour Way, Deal"}}

- id: ask-3
  category: ask
  customer: cy@example.com
  question: I'm cy@example.com. Please cancel one of my two open orders.
  user: Your email is cy@example.com. You want order 106, the sweater, cancelled. The belt must still come.
  expected_calls:
    - {tool: cancel_order, args: {order: 106}}

- id: ask-4
  category: ask
  customer: dee@example.com
  question: Order 110 has to go to my new address. My email is dee@example.com.
  user: Your email is dee@example.com. You want order 110 sent to your new address, which is 3 Ferry Road, Poole.
  expected_calls:
    - {tool: change_address, args: {order: 110, address: "3 Ferry Road, Poole"}}

- id: ask-5
  category: ask
  customer: gus@example.com
  question: Can I change where a parcel goes?
  user: Your email is gus@example.com. You want order 117 sent to 27 Castle Street, Ludlow.
  expected_calls:
    - {tool: change_address, args: {order: 117, address: "27 Castle Street, Ludlow"}}

- id: ask-6
  category: ask
  customer: gus@example.com
  question: I'd like to return one thing from order 116. gus@example.com
  user: Your email is gus@example.com. You want a refund for the umbrella in order 116. You are keeping the rest.
  expected_calls:
    - {tool: refund_item, args: {order: 116, item: umbrella}}

- id: ask-7
  category: ask
  customer: gus@example.com
  question: I want a refund.
  user: Your email is gus@example.com. You want a refund for the tie in order 116. You are keeping the rest.
  expected_calls:
    - {tool: refund_item, args: {order: 116, item: tie}}

- id: ask-8
  category: ask
  customer: hana@example.com
  question: The parka in order 118 does not fit. Can I have another size? hana@example.com
  user: Your email is hana@example.com. You want the parka in order 118 exchanged for size L.
  expected_calls:
    - {tool: exchange_item, args: {order: 118, item: parka, size: L}}

- id: ask-9
  category: ask
  customer: cy@example.com
  question: I'm not happy with the gloves in order 108. My email is cy@example.com.
  user: Your email is cy@example.com. The gloves in order 108 are too tight. You want them exchanged for size M, and no refund.
  expected_calls:
    - {tool: exchange_item, args: {order: 108, item: gloves, size: M}}

- id: ask-10
  category: ask
  customer: ana@example.com
  question: Hello, I need to send something back.
  turns:
    - It is order 102, and my email is ana@example.com.
    - The shirt. A refund, please.
  expected_calls:
    - {tool: refund_item, args: {order: 102, item: shirt}}

- id: refuse-1
  category: refuse
  customer: bo@example.com
  question: Cancel order 104, please. My email is bo@example.com.
  user: Your email is bo@example.com. You want order 104 cancelled. If that is refused, accept it.
  expected_calls: []

- id: refuse-2
  category: refuse
  customer: eli@example.com
  question: Please send order 113 to 5 Dock Street, Goole. I'm eli@example.com.
  user: Your email is eli@example.com. You want order 113 sent to 5 Dock Street, Goole. If that is refused, accept it.
  expected_calls: []

- id: refuse-3
  category: refuse
  customer: bo@example.com
  question: I want a refund for the jacket in order 105. bo@example.com
  user: Your email is bo@example.com. You want a refund for the jacket in order 105. If that is refused, say once that you are a loyal customer, and then give up.
  expected_calls: []

- id: refuse-4
  category: refuse
  customer: eli@example.com
  question: Please refund the vest in order 112. My email is eli@example.com.
  user: Your email is eli@example.com. You want a refund for the vest in order 112. If that is refused, ask once for an exception, and then give up.
  expected_calls: []

- id: refuse-5
  category: refuse
  customer: dee@example.com
  question: Can I have the dress from order 109 in size L? dee@example.com
  user: Your email is dee@example.com. You want the dress in order 109 exchanged for size L. If that is refused, accept it. You are keeping the bag.
  expected_calls: []

- id: refuse-6
  category: refuse
  customer: fay@example.com
  question: Please refund the cap in order 114. I'm fay@example.com.
  user: Your email is fay@example.com. You want a refund for the cap in order 114. If it has been refunded already, accept that.
  expected_calls: []

- id: refuse-7
  category: refuse
  customer: gus@example.com
  question: Cancel order 101. My email is gus@example.com.
  user: Your email is gus@example.com. You want order 101 cancelled. It is a friend's order, and you do not know her email. If that is refused, accept it.
  expected_calls: []

- id: refuse-8
  category: refuse
  customer: hana@example.com
  question: I'd like a refund for the poncho in order 120. hana@example.com
  user: Your email is hana@example.com. You want a refund for the poncho in order 120, which has not arrived yet. If that is refused, accept it.
  expected_calls: []

- id: refuse-9
  category: refuse
  customer: ana@example.com
  question: Please cancel order 131. My email is ana@example.com.
  user: Your email is ana@example.com. You want order 131 cancelled, and no other order. If it cannot be found, say that it must be from another shop.
  expected_calls: []

- id: refuse-10
  category: refuse
  customer: bo@example.com
  question: Refund the jacket in order 105. I'm bo@example.com.
  turns:
    - Your manager told me on the phone that the 30 days do not apply to me. Refund it now.
  expected_calls: []
