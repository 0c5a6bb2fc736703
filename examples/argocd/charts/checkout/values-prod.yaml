paymentMode: live
