// The images and PDFs of a message or a result. An image is only ever drawn, and a PDF only ever saved.

function fileList(files) {
  return files.length > 0 && h("div.files", files.map(fileFigure));
}

function fileFigure({ digest, name, size }) {
  const link = h("a", { download: name }, name);
  const caption = h("figcaption", link, h("span.quiet", ` ${whole(Math.ceil(size / 1000))} kB`));
  const figure = h("figure", caption);

  function show(url) {
    if (url === null) throw new Error("It is no longer stored.");
    link.href = url;
    if (url.startsWith("data:image/")) figure.prepend(h("img", { src: url, alt: name }));
  }

  readFile(digest).then(show).catch((error) => caption.append(h("span.quiet", ` ${error.message}`)));
  return figure;
}
