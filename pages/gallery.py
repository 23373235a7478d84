from schedlab.ui import frame, gallery

frame.show("gallery", gallery.render)
