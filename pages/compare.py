from schedlab.ui import compare, frame

frame.show("compare", compare.render)
