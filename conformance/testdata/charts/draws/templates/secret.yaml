{{- $ca := genCA "web-ca" 365 }}
{{- $cert := genSignedCert "web" (list "10.0.0.1") (list "web.shop") 365 $ca }}
apiVersion: v1
kind: Secret
metadata:
  name: web
stringData:
  fixed: {{ encryptAES "key" "text" | decryptAES "key" }}
  lengths: {{ len (randAscii 9) }} {{ len (randBytes 9) }} {{ len (bcrypt "text") }} {{ len uuidv4 }}
  password: {{ randAlphaNum 16 | quote }}
  number: {{ randNumeric 12 | quote }}
  login: {{ htpasswd "admin" "text" | quote }}
  made: {{ now | unixEpoch | quote }}
  year: {{ now | date "2006" | quote }}
  tls.crt: {{ $cert.Cert | quote }}
  tls.key: {{ (buildCustomCert (b64enc $cert.Cert) (b64enc $cert.Key)).Key | quote }}
