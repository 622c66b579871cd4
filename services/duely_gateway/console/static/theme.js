// Light or dark: the system's, until one is chosen.

const THEME = "duely.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export const theme = {
  get chosen() {
    return localStorage.getItem(THEME) ?? "system";
  },
  /** @param {string} name */
  choose(name) {
    localStorage.setItem(THEME, name);
    apply();
  },
};

function apply() {
  document.documentElement.dataset.theme = theme.chosen !== "system" ? theme.chosen : system.matches ? "dark" : "light";
}

system.addEventListener("change", apply);
apply();
