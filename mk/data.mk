$(BUILD)/obj/src/analyze/published.o $(BUILD)/sanitized/src/analyze/published.o: data/figures.json
