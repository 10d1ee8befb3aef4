version: v2
modules:
  - path: proto
    lint:
      use: [STANDARD]
  - path: vendor/protovalidate
    lint:
      ignore: [vendor/protovalidate]
breaking:
  use: [WIRE_JSON]
