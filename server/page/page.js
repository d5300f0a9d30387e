// Lists the daemon's queries.
fetch("v1").then((response) => response.json()).then(({ queries = [] }) => {
  for (const { name, summary } of queries) {
    const item = document.createElement("li");
    item.textContent = `${name}: ${summary}`;
    document.getElementById("queries").append(item);
  }
});
