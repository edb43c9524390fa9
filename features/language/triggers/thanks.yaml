id: thanks
description: One notification for each order, at once.
source: orders
notify: {channel: push, fields: {amount: amount, shop: shop}}
