shape: wide
