# A shop's refund desk. Point `model` at your server, then:
#   venire run examples/workflow/workflow.yaml --input "Order O-1042 came broken. Please refund it."
model: { model: qwen2.5, baseUrl: "http://127.0.0.1:8080/v1" }
module: ./tools.mjs

input: clerk
output: writer
rounds: 3

agents:
  clerk:
    prompt: Look up the order that the customer names, and report what the record says.
    tools: [get_order]
  cashier:
    prompt: If the customer asks for a refund and the order is refundable, refund its total. Say what you did.
    tools: [refund]
  writer:
    prompt: Write the customer a short reply. If the reviewer asks for changes, write it again.
  reviewer:
    prompt: Say what the reply to the customer lacks. If it lacks nothing, answer with the one word APPROVED.
    until: APPROVED

edges:
  - clerk -> cashier
  - clerk -> writer
  - cashier -> writer
  - writer -> reviewer
  - reviewer -> writer

policy: { onReject: retry, retries: 2 }
