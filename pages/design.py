from schedlab.ui import design, frame

frame.show("design", design.render)
