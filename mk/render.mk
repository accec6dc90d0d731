# Built in with EMBED_FILE.
$(BUILD)/obj/src/render/page/html.o $(BUILD)/sanitized/src/render/page/html.o: src/render/page/page.css src/render/page/page.js
