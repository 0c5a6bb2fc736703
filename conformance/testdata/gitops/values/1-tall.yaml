height: 180
shape: tall
