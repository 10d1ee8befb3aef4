# Run by `make generate`, which installs these plugins and puts them on PATH.
version: v2
inputs:
  - directory: proto
plugins:
  - protoc_builtin: python
    protoc_path: python-grpc-tools-protoc
    out: clients/python
    include_imports: true
  - protoc_builtin: pyi
    protoc_path: python-grpc-tools-protoc
    out: clients/python
    include_imports: true
  - local: protoc-gen-mypy_grpc
    out: clients/python
    opt: quiet
  - local: protoc-gen-connectrpc
    out: clients/python
    opt: protobuf=google
  - local: clients/typescript/node_modules/.bin/protoc-gen-es
    out: clients/typescript/gen
    opt: target=ts,import_extension=js
    include_imports: true
  - local: protoc-gen-go
    out: clients/go
    opt: module=worldgate.invalid/worldgate
  - local: protoc-gen-go-grpc
    out: clients/go
    opt: module=worldgate.invalid/worldgate
  - local: protoc-gen-connect-go
    out: clients/go
    opt: module=worldgate.invalid/worldgate
