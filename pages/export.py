from schedlab.ui import export, frame

frame.show("export", export.render)
