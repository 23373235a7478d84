yolo detect train model=yolo11n.pt data=pets.yaml epochs=50 imgsz=640
