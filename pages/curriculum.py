from schedlab.ui import curriculum, frame

frame.show("curriculum", curriculum.render)
