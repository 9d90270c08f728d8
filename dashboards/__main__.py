from dashboards.catalogue import JSON_DIR, generate

files = generate()
for path in JSON_DIR.glob("*.json"):
    if path.name not in files:
        path.unlink()
for name, text in files.items():
    (JSON_DIR / name).write_text(text, encoding="utf-8", newline="\n")
print(f"Wrote {len(files)} dashboards to {JSON_DIR}")
