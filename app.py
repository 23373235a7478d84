from schedlab.ui import frame

frame.navigate()
