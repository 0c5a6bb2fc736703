frame: oak
colour: clear
