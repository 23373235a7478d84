from schedlab.ui import fit, frame

frame.show("fit", fit.render)
