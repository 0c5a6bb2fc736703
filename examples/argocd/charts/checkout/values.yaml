paymentMode: sandbox
