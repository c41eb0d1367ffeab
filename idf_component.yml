version: "0.3.0"
description: Store-and-forward for MQTT devices on bad links
license: MIT
dependencies:
  idf: ">=4.4"
files:
  exclude:
    - "tests/**/*"
    - "tools/**/*"
