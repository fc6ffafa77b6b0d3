/* exported address */

/**
 * The view, as the address bar holds it: "#PART&KEY=VALUE&…". PART is the id
 * that is scrolled to, so a plain link to a part works without the script too.
 */
class Address {
  constructor() {
    this.part = "";
    this.values = new URLSearchParams();
    /** @type {(() => void)[]} */
    this.followers = [];
    this.read();
    addEventListener("popstate", () => {
      this.read();
      for (const follower of this.followers) follower();
    });
  }

  read() {
    const [first, ...rest] = location.hash.slice(1).split("&");
    this.part = first.includes("=") ? "" : first;
    this.values = new URLSearchParams((this.part ? rest : [first, ...rest]).join("&"));
  }

  /** @param {string} key */
  get(key) {
    return this.values.get(key) ?? "";
  }

  /**
   * An empty value is dropped. Only a step is one that Back undoes.
   * @param {Record<string, string>} values
   * @param {{part?: string, step?: boolean}} options
   */
  set(values, { part = this.part, step = false } = {}) {
    this.part = part;
    for (const [key, value] of Object.entries(values)) {
      if (value) this.values.set(key, value);
      else this.values.delete(key);
    }
    const hash = [part, String(this.values)].filter(Boolean).join("&");
    if (hash !== location.hash.slice(1)) history[step ? "pushState" : "replaceState"](null, "", `#${hash}`);
  }

  /**
   * Calls restore now, and whenever the reader goes to another address.
   * @param {() => void} restore
   */
  follow(restore) {
    this.followers.push(restore);
    restore();
  }
}

const address = new Address();
