apiVersion: v1
kind: ConfigMap
metadata: {name: inner}
data: {all: {{ toJson .Chart | quote }}}
