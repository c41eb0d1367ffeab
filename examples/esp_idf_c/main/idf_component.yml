dependencies:
  idf: ">=5.2"
  # Before 6.0, esp-mqtt is part of ESP-IDF.
  espressif/mqtt:
    version: "^1.0.0"
    rules:
      - if: "idf_version >=6.0"
