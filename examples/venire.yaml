auditors: 4
judges:
  sentry: { use: rules, forbid: ["ZEBRA-7"] }
agents:
  researcher: {}
  cashier: {}
  writer: {}
edges: ["researcher -> cashier", "cashier -> writer"]
gateway:
  # Any OpenAI-compatible server. Add `apiKeyEnv: NAME` if it needs a key.
  upstream: { baseUrl: "http://127.0.0.1:8080/v1" }
  # A call of a tool that is not listed, such as issue_refund, goes to the pool.
  tools: { look_up_order: sentry }
