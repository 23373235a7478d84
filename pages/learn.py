from schedlab.ui import frame, learn

frame.show("learn", learn.render)
