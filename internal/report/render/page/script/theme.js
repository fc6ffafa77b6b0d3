/* exported addThemeSwitch */

const themeKey = "proflens-theme";

/** A sandboxed preview has no storage, and throws at the very mention of it. */
function themeStore() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

/**
 * Switching back to the system's theme follows the system again.
 * @param {Box} bar
 */
function addThemeSwitch(bar) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = themeStore()?.getItem(themeKey) ?? "";
  const apply = () => {
    document.documentElement.style.colorScheme = chosen;
    button.text((chosen ? chosen === "dark" : system.matches) ? "Light" : "Dark").attr("title", `Switch to the ${button.text().toLowerCase()} theme`);
  };
  const button = addButton(bar, "", () => {
    const dark = !(chosen ? chosen === "dark" : system.matches);
    chosen = dark === system.matches ? "" : dark ? "dark" : "light";
    apply();
    themeStore()?.setItem(themeKey, chosen);
  });
  system.addEventListener("change", apply);
  apply();
}
