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
  tools: { issue_refund: pool }
