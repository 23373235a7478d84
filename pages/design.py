from schedlab.ui import frame

frame.show("design")
