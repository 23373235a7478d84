from schedlab.ui import frame

frame.show("try_it")
