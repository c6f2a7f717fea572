// Light or dark. A served page keeps the choice in a cookie, since the viewer's port changes and local storage
// belongs to one port. A file has no cookies, and uses local storage.

const THEME_KEY = "forestep-theme";
const YEAR_IN_SECONDS = 365 * 24 * 60 * 60;

function savedTheme() {
  if (standsAlone) return localStorage.getItem(THEME_KEY);
  return document.cookie.match(`${THEME_KEY}=(light|dark)`)?.[1];
}

function saveTheme(theme) {
  if (standsAlone) localStorage.setItem(THEME_KEY, theme);
  else document.cookie = `${THEME_KEY}=${theme}; max-age=${YEAR_IN_SECONDS}; path=/; samesite=strict`;
}

function toggleTheme() {
  const root = document.documentElement;
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = root.dataset.theme || systemTheme;
  root.dataset.theme = theme === "dark" ? "light" : "dark";
  unlessRefused(() => saveTheme(root.dataset.theme));
}

document.documentElement.dataset.theme = unlessRefused(savedTheme) ?? "";
document.getElementById("theme").addEventListener("click", toggleTheme);
